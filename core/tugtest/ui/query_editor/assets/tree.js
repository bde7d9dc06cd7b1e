// Python owns the query. The tree only says which part the user changed, and draws what comes back.
export default function ({ parentElement, data, setTriggerValue }) {
  const frame = parentElement.querySelector(".query");
  frame.tree ??= new Tree(frame);
  frame.tree.receive(data, (change) => setTriggerValue("change", change));
  return () => frame.tree.highlight(null, false);
}

class Tree {
  constructor(frame) {
    this.frame = frame;
    this.lines = element("ul", "lines");
    this.foot = element("div", "foot");
    this.about = Object.assign(element("p", "about"), { ariaLive: "polite" });
    frame.append(this.lines, this.foot, this.about);
    this.lines.onmouseleave = () => this.show(this.chosen, false);
  }

  receive(data, send) {
    this.send = send;
    const drawn = JSON.stringify(data);
    if (drawn !== this.drawn) {
      if (data.scene !== this.data?.scene) [this.chosen, this.lines.scrollTop] = ["/", 0];
      Object.assign(this, { data, drawn });
      this.draw();
    }
    this.show(this.chosen, true);
  }

  draw() {
    const focused = this.frame.getRootNode().activeElement?.dataset.key;
    this.byKey = new Map();
    this.lines.replaceChildren(this.branch(this.data.root, 0));
    const { ending, result } = this.data;
    const flip = element("button", `chip ending${ending.changed ? " changed" : ""}`, `=${ending.text}`);
    flip.dataset.key = "ending";
    flip.title = "What the top line must give. Click to flip it.";
    flip.onclick = () => this.send({ key: "ending", text: ending.text === "True" ? "False" : "True" });
    this.foot.replaceChildren(flip, element("span", "gives", "so the query gives"), verdict(result));
    this.choose(this.byKey.has(this.chosen) ? this.chosen : "/");
    const reason = this.lines.querySelector(".reason");
    if (reason && !focused) {
      const [outer, inner] = [this.lines.getBoundingClientRect(), reason.getBoundingClientRect()];
      if (inner.bottom > outer.bottom || inner.top < outer.top) this.lines.scrollTop += inner.bottom - outer.bottom + 40;
    }
    if (focused) this.frame.querySelector(`[data-key="${focused}"]`)?.focus({ preventScroll: true });
  }

  branch(line, depth) {
    const row = element("div", "line", element("span", "chips", ...line.chips.map((chip) => this.chip(chip))));
    if (line.truth !== null) row.append(verdict(line.truth));
    else if (line.value !== null) row.append(Object.assign(element("span", "badge", line.value || "(empty)"), { title: line.value }));
    // Not mouseenter, which also fires when a closing menu uncovers a line under a resting pointer.
    row.onmousemove = () => line.key === this.shown || this.show(line.key, false);
    row.onclick = () => this.choose(line.key);
    row.addEventListener("focusin", () => this.choose(line.key));
    this.byKey.set(line.key, { line, row });
    const below = line.below.map((inner) => this.branch(inner, depth + 1));
    const reasons = line.reasons.map((reason) => element("p", "reason", reason));
    return element("li", "", row, ...reasons, below.length > 0 && element("ul", depth > 6 ? "deep" : "", ...below));
  }

  chip(chip) {
    const opens = chip.part === "value" || chip.choices.length > 0;
    const button = element("button", `chip ${chip.part}`, chip.text || (chip.part === "column" ? "(no name)" : "(empty)"));
    button.dataset.key = chip.key;
    button.ariaLabel = `${chip.part} ${button.textContent}`;
    button.classList.toggle("failed", chip.failed);
    if (chip.was !== null) {
      button.classList.add("changed");
      button.title = `Was: ${chip.was}`;
    }
    if (opens) {
      button.ariaHasPopup = "menu";
      button.onclick = () => openMenu(this.frame, button, chip, (text) => this.send({ key: chip.key, text }));
    }
    return button;
  }

  choose(key) {
    this.chosen = key;
    for (const [own, { row }] of this.byKey) row.classList.toggle("chosen", own === key);
    this.show(key, true);
  }

  show(key, reveal) {
    const { line } = this.byKey.get(key);
    this.shown = key;
    const rows = line.use.rows.map((row) => row + 1);
    const used = rows.length > 8 ? `${rows.length} rows` : `${rows.length > 1 ? "rows" : "row"} ${rows.join(", ")}`;
    const meaning = line.meaning ? `${line.chips[0].text}: ${line.meaning}.` : "Text as it is written.";
    this.about.textContent = rows.length ? `${meaning} Marked in the table: ${used}.` : meaning;
    this.highlight({ ...line.use, named: this.data.root.use.columns }, reveal);
  }

  highlight(use, reveal) {
    highlights.set(this.data.link, use);
    window.dispatchEvent(new CustomEvent(HIGHLIGHT, { detail: { reveal } }));
  }
}
