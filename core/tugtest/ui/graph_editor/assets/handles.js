// What the mouse takes hold of: ports to draw from, an edge's button and grips, and the tray's chips.
const EDGE_TAGS = { edited: "new", removed: "cut" };

function element(tag, className, text) {
  return Object.assign(document.createElement(tag), { className, textContent: text });
}

// A graph can be taller than the window, so a drag that nears the window's top or bottom scrolls the page.
function scrollTowards(root, { clientY }) {
  const { top, bottom } = root.getBoundingClientRect();
  const step = clientY < 70 && top < 70 ? -10 : clientY > innerHeight - 24 && bottom > innerHeight ? 10 : 0;
  for (let box = root.getRootNode().host; step && box; box = box.parentElement) {
    const before = box.scrollTop;
    box.scrollTop += step;
    if (box.scrollTop !== before) return true;
  }
  return false;
}

class Handles {
  constructor(root, view, submit) {
    Object.assign(this, { root, view, submit, marks: [] });
    [this.action, this.tail, this.head] = [".edge-action", ".tail", ".head"].map((name) =>
      root.querySelector(name),
    );
    const { stage, network } = view;
    network.on("afterDrawing", () => this.position());
    stage.onpointermove = (event) => {
      if (event.buttons || event.target.matches("button")) return;
      this.activate(event.target.matches("canvas") ? view.edgeAt(event) : NO_EDGE);
      stage.style.cursor = view.cardAt(event) === null ? "" : "move";
    };
    // A finger can't point without touching, so for it an edge stays active after a tap.
    stage.onpointerleave = (event) => event.pointerType !== "touch" && this.activate(NO_EDGE);
    network.on("click", ({ event: { center } }) =>
      this.activate(view.edgeAt({ clientX: center.x, clientY: center.y })),
    );
    this.action.onclick = () => this.toggle();
    this.tail.onpointerdown = (event) => this.rewire(event, 0);
    this.head.onpointerdown = (event) => this.rewire(event, 1);
  }

  get edge() {
    return this.view.edges.get(this.view.activeEdge);
  }

  activate({ id, index }) {
    if (id === this.view.activeEdge) return;
    this.pointedAt = index;
    this.view.activeEdge = id;
    this.view.network.redraw();
  }

  // Where the pointer met the edge, but clear of the grips at its ends.
  actionPoint() {
    const { points } = this.edge;
    const margin = Math.min(12, Math.floor(points.length / 2));
    return points[clamp(this.pointedAt, margin, points.length - 1 - margin)];
  }

  // Deletes the active edge, or puts it back.
  toggle() {
    const { source, target, state } = this.edge;
    this.activate(NO_EDGE);
    if (state === "removed") this.submit(null, [source, target]);
    else this.submit([source, target], null);
  }

  rewire(event, end) {
    const { source, target, points } = this.edge;
    const pair = [source, target];
    const anchor = this.view.network.canvasToDOM(points.at(end === 0 ? -1 : 0));
    const { left, top } = this.view.stage.getBoundingClientRect();
    this.pull(event, { clientX: left + anchor.x, clientY: top + anchor.y }, (id) => {
      this.activate(NO_EDGE);
      if (id !== pair[end]) this.submit(pair, pair.with(end, id));
    });
  }

  draw(event, source) {
    this.pull(event, event, (id) => id !== source && this.submit(null, [source, id]));
  }

  // Shows a band from `start` to the pointer, and calls `drop` with the card or chip that it is let go on.
  pull(event, start, drop) {
    if (event.button !== 0) return;
    const line = this.root.querySelector(".band line");
    const setEnd = (number, { clientX, clientY }) => {
      const { left, top } = this.root.getBoundingClientRect();
      line.setAttribute(`x${number}`, clientX - left);
      line.setAttribute(`y${number}`, clientY - top);
    };
    const under = (moved) => {
      const found = this.root.getRootNode().elementFromPoint(moved.clientX, moved.clientY);
      return this.view.stage.contains(found)
        ? this.view.cardAt(moved, 6)
        : (found?.closest(".chip")?.dataset.node ?? null);
    };
    const target = (id) => {
      if (id === this.view.targeted) return;
      this.view.targeted = id;
      this.view.network.redraw();
    };
    let pointer = null;
    const scrolling = setInterval(
      () => pointer && scrollTowards(this.root, pointer) && setEnd(2, pointer),
      16,
    );
    const listening = new AbortController();
    const finish = (id) => {
      listening.abort();
      clearInterval(scrolling);
      this.root.classList.remove("pulling");
      target(null);
      if (id !== null) drop(id);
    };
    const listen = (type, listener) => addEventListener(type, listener, { signal: listening.signal });
    setEnd(1, start);
    listen("pointermove", (moved) => {
      this.root.classList.add("pulling");
      pointer = moved;
      setEnd(2, moved);
      target(under(moved));
    });
    listen("pointerup", (lifted) => finish(under(lifted)));
    listen("pointercancel", () => finish(null));
    listen("keydown", ({ key }) => key === "Escape" && finish(null));
  }

  rebuild() {
    const { cards, edges, data } = this.view;
    this.marks = [];
    for (const edge of edges.values()) {
      const text = [EDGE_TAGS[edge.state], edge.label].filter(Boolean).join(" · ");
      if (text) this.marks.push([element("span", `tag ${edge.state}`, text), () => edge.tagPoint]);
    }
    for (const [id, card] of cards) {
      if (card.node.no_outputs) continue;
      const port = Object.assign(element("span", "port", "+"), { title: `Drag to draw an edge from ${id}` });
      port.dataset.node = id;
      port.onpointerdown = (event) => this.draw(event, id);
      this.marks.push([port, () => ({ x: card.x + card.width / 2 - 5, y: card.y + card.height / 2 - 2 })]);
    }
    this.root.querySelector(".marks").replaceChildren(...this.marks.map(([mark]) => mark));
    this.fillTray(data.nodes.filter((node) => !cards.has(node.id)));
    this.position();
  }

  fillTray(nodes) {
    const tray = this.root.querySelector(".tray");
    const { scene, trayTitle } = this.view.data;
    const shelf = tray.querySelector(".chips");
    // Within a scene the tray never shrinks, or a page that is scrolled to its end would jump.
    const stays = !tray.hidden && tray.dataset.scene === scene;
    Object.assign(shelf.style, { boxSizing: "border-box", minHeight: stays ? `${shelf.offsetHeight}px` : "" });
    tray.hidden = !stays && nodes.length === 0;
    tray.dataset.scene = scene;
    tray.querySelector("summary").textContent = nodes.length
      ? `${trayTitle} (${nodes.length}). Drag one to a card, or click it to bring it in.`
      : `${trayTitle}: none.`;
    const chips = nodes.map((node) => {
      const chip = Object.assign(element("button", "chip", node.label), { type: "button" });
      chip.prepend(element("b", "", node.caption));
      chip.dataset.node = node.id;
      chip.onpointerdown = (event) => this.draw(event, node.id);
      chip.onclick = () => {
        this.view.pin(node.id);
        this.rebuild();
      };
      return chip;
    });
    shelf.replaceChildren(...chips);
  }

  position() {
    const put = (mark, point) => {
      mark.hidden = !point;
      if (!point) return;
      const { x, y } = this.view.network.canvasToDOM(point);
      Object.assign(mark.style, { left: `${x}px`, top: `${y}px` });
    };
    for (const [mark, where] of this.marks) put(mark, where());
    const removed = this.edge?.state === "removed";
    put(this.action, this.edge && this.actionPoint());
    this.action.textContent = removed ? "↺" : "×";
    this.action.title = removed ? "Put this edge back" : "Delete this edge";
    this.action.classList.toggle("danger", !removed);
    const points = this.edge && !removed ? this.edge.points : [];
    put(this.tail, points.at(0));
    put(this.head, points.at(-1));
  }
}
