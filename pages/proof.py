from tugtest.ui.editors.proof import ProofEditor
from tugtest.ui.trying.page import try_page

try_page(ProofEditor())
