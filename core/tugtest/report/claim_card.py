"""A claim card: one self-contained page on what a verdict hangs on."""

from collections.abc import Sequence

from jinja2 import Environment

from tugtest.mediation.asking import Asking
from tugtest.mediation.probes import Result
from tugtest.mediation.start import Start
from tugtest.report.palette import OUTCOMES
from tugtest.tasks.claim import RULE, VERDICT, Claim, ClaimTask

_CARD = Environment(autoescape=True, trim_blocks=True).from_string("""<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>Claim card</title>
<style>
body { font: 16px/1.5 system-ui, sans-serif; color: #1B2430; }
body { max-width: 50rem; margin: 2rem auto; padding: 0 1rem; }
h1 { font-size: 1.5rem; line-height: 1.3; margin: 0; } h2 { font-size: 1rem; margin: 1.5rem 0 .3rem; }
h1, td, li { white-space: pre-wrap; overflow-wrap: break-word; } small { color: #5B6470; }
table { border-collapse: collapse; width: 100%; } th { font-size: .85rem; vertical-align: bottom; }
th, td { text-align: left; padding: .4rem .8rem .4rem 0; border-bottom: 1px solid #D5DAE0; }
</style>
<small>CLAIM CARD</small>
<h1>{{ claim.text }}</h1>
<p>The answers below give <b>{{ by_rule }}</b>. The model said <b>{{ by_model }}</b>.
{% if counted %}It followed {{ followed }} of the {{ counted }} single flips that should change the verdict.
{% else %}No single flip should change the verdict.{% endif %}</p>
<table>
<tr><th>Question<th>Answer<th>Supporting answer<th>If flipped, the rule gives<th>and the model says</tr>
{% for row in rows %}
<tr><td>{{ row.question }}<td>{{ row.answer }}<td>{{ row.supporting }}<td>{{ row.required }}<td>{{ row.said }}
<b style="color:{{ row.look.colour }}">{{ row.look.symbol }} {{ row.outcome }}</b></tr>
{% endfor %}
</table>
{% if claim.all_evidence %}
<h2>Evidence{{ ", which the model was not shown" if hidden }}</h2>
<ul>{% for passage in claim.all_evidence %}<li>{{ passage }}</li>{% endfor %}</ul>
{% endif %}
<p><small>{{ rule }}
The answers are {{ "the model's own" if own else "the fact-checker's or the data set's" }}.
Model: {{ model }}, with {{ decoding }} decoding.
This card shows whether the model's verdict follows these answers, and not whether the claim is true.
Made with Tugtest.</small></p>
</html>
""")


def claim_card(asking: Asking, start: Start, flips: Sequence[Result], model: str) -> str:
    """`flips` are the results of flipping each of the start's answers alone."""
    task, claim = ClaimTask(), start.example.input
    if not isinstance(claim, Claim) or start.parsed is None:
        raise ValueError("A card needs a claim with readable answers.")

    def verdict(answer: object) -> str:
        return "nothing readable" if answer is None else VERDICT.show(bool(answer))

    by_text = {result.probe.edit.text: result for result in flips}
    rows = []
    for index, (question, answer) in enumerate(zip(claim.questions, start.parsed.structure, strict=True)):
        flip = by_text[task.flip(start.parsed, [index])]
        rows.append(
            {
                "question": question.text,
                "answer": task.word(answer),
                "supporting": task.word(question.supporting),
                "required": verdict(flip.probe.implied),
                "said": verdict(flip.reading.answer),
                "outcome": flip.outcome,
                "look": OUTCOMES[flip.outcome],
            }
        )
    return _CARD.render(
        claim=claim,
        rows=rows,
        rule=RULE,
        by_rule=verdict(start.implied),
        by_model=verdict(start.reading.answer),
        counted=sum(flip.probe.kind == "local" for flip in flips),
        followed=sum(flip.outcome == "followed" for flip in flips),
        hidden=asking.options["evidence"] == "hidden",
        own=start.setting == "predicted",
        model=model,
        decoding="guided" if asking.guided else "free",
    )
