// Every text goes in through textContent, so a cell or a value is never read as markup.
function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children.filter((child) => child !== null && child !== undefined && child !== false));
  return made;
}

// The tree and the table are two components. The tree leaves its highlight here and announces it.
const highlights = (window.tugtestQueryHighlights ??= new Map());
const HIGHLIGHT = "tugtest-query-highlight";
