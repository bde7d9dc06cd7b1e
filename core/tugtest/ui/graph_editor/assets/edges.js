// Edges. vis-network's run from centre to centre, behind any card in the way, so that an edge seems to
// start at a card that it only passes. These leave and enter by the facing sides and go between the cards.
const ARROW = 9;
const CLEARANCE = 8;
const DIP = 26;

const middleOf = (points) => points[Math.floor(points.length / 2)];

// Gives each edge the `points` of its path, a few pixels apart.
function routeEdges(edges, { cards, lanes }) {
  const side = (card, sign) => card.y + (sign * card.height) / 2;
  const routes = edges.map((edge) => {
    const [from, to] = [cards.get(edge.source), cards.get(edge.target)];
    const sign = Math.sign(to.y - from.y);
    // Between cards side by side, an edge dips out of the far side of one and back into the other's.
    const facing = sign * (side(to, -sign) - side(from, sign)) > 2 * ARROW;
    const own = lanes.filter((lane) => lane.edge === edgeId(edge.source, edge.target));
    if (sign < 0) own.reverse();
    const tail = { card: from, sign: facing ? sign : 1, towards: (own.at(0) ?? to).x };
    const head = { card: to, sign: facing ? -sign : 1, towards: (own.at(-1) ?? from).x };
    return { edge, tail, head, own, facing };
  });

  const ends = routes
    .flatMap(({ tail, head }) => [tail, head])
    .sort((one, other) => one.towards - other.towards);
  for (const end of ends) {
    const sharing = ends.filter((other) => other.card === end.card && other.sign === end.sign);
    // Each end has its own stretch of the side, and leans within it towards where its edge goes.
    const stretch = (end.card.width - 30) / sharing.length;
    const middle = end.card.x + (sharing.indexOf(end) - (sharing.length - 1) / 2) * stretch;
    end.x = middle + clamp((end.towards - middle) / 2, -stretch / 4, stretch / 4);
    end.slack = stretch / 4;
    end.y = side(end.card, end.sign);
  }

  const passages = [];
  for (const route of routes) {
    const { edge, tail, head, facing } = route;
    // A slight bend reads as a wobble.
    if (facing && !route.own.length && Math.abs(tail.x - head.x) < tail.slack) tail.x = head.x;
    const neck = { x: head.x, y: head.y + head.sign * ARROW };
    const stops = [tail, ...(facing ? passagesOf(route, cards, passages) : []), neck];
    const curves = stops.slice(1).map((stop, index) => {
      const start = stops[index];
      const turn = facing ? (start.y + stop.y) / 2 : Math.max(start.y, stop.y) + DIP;
      return bezier(start, { ...start, y: turn }, { ...stop, y: turn }, stop);
    });
    // In the first gap between layers, where a tag covers no card.
    edge.tagPoint = middleOf(curves[0]);
    edge.points = [...curves.flat(), { x: head.x, y: head.y }];
  }
}

// Where an edge enters and leaves each band of cards on its way: at its lane, or at the nearest gap.
function passagesOf({ tail, head, own }, cards, passages) {
  const [first, last] = [tail.y, head.y].sort((one, other) => one - other);
  const spanOf = (slot) => ({
    from: slot.y - slot.height / 2,
    to: slot.y + slot.height / 2,
    slots: [slot],
  });
  const between = [...cards.values(), ...own]
    .map(spanOf)
    .filter(({ from, to }) => from > first && to < last - ARROW);
  const bands = [];
  for (const span of between.sort((one, other) => one.from - other.from)) {
    const band = bands.at(-1);
    if (band && span.from < band.to + CLEARANCE) {
      Object.assign(band, { to: Math.max(band.to, span.to), slots: [...band.slots, ...span.slots] });
    } else bands.push(span);
  }
  const stops = bands.flatMap(({ from, to, slots }) => {
    const share = ((from + to) / 2 - tail.y) / (head.y - tail.y);
    const wanted = slots.find((slot) => slot.edge)?.x ?? tail.x + share * (head.x - tail.x);
    const isFree = (place) =>
      slots.every((slot) => slot.edge || Math.abs(slot.x - place) > slot.width / 2 + CLEARANCE - 3) &&
      passages.every(
        (other) => other.to < from || other.from > to || Math.abs(other.place - place) > CLEARANCE - 3,
      );
    let offset = 0;
    while (!isFree(wanted + offset)) offset = offset > 0 ? -offset : 2 - offset;
    passages.push({ from, to, place: wanted + offset });
    return [from, to].map((position) => ({ y: position, x: wanted + offset }));
  });
  return tail.sign > 0 ? stops : stops.reverse();
}

function bezier(start, first, second, end) {
  const count = Math.ceil((Math.hypot(end.x - start.x, end.y - start.y) + DIP) / 4);
  return Array.from({ length: count + 1 }, (_, index) => {
    const [t, u] = [index / count, 1 - index / count];
    const mix = (axis) =>
      u ** 3 * start[axis] + 3 * u * t * (u * first[axis] + t * second[axis]) + t ** 3 * end[axis];
    return { x: mix("x"), y: mix("y") };
  });
}

function paintEdge(pen, { state, weight, points }, theme, active) {
  const colour =
    { edited: theme.accent, removed: theme.bad, highlighted: theme.warning }[state] ?? theme.text;
  const width = (state === "edited" ? 2.6 : weight === null ? 1.5 : 0.8 + 2.6 * weight) + (active ? 1 : 0);
  const alpha = state === "normal" && !active ? 0.55 : 1;
  const [neck, tip] = points.slice(-2);
  pen.save();
  pen.beginPath();
  for (const { x, y } of points.slice(0, -1)) pen.lineTo(x, y);
  if (state === "highlighted") stroke(pen, colour, width + 7, 0.3);
  pen.setLineDash(state === "removed" ? [3, 4] : []);
  stroke(pen, colour, width, alpha);
  pen.setLineDash([]);
  const spread = (3.4 + width / 2) / ARROW;
  const [dx, dy] = [(tip.y - neck.y) * spread, (tip.x - neck.x) * spread];
  pen.beginPath();
  pen.lineTo(tip.x, tip.y);
  pen.lineTo(neck.x + dx, neck.y + dy);
  pen.lineTo(neck.x - dx, neck.y - dy);
  pen.closePath();
  if (state === "removed") stroke(pen, colour, 1, alpha);
  else fill(pen, colour, alpha);
  pen.restore();
}
