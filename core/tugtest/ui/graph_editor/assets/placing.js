// From layers to positions, downwards and within the page's width.
const MARGIN = 18;
const NARROWEST = 112;
const WIDEST = 290;
const LANE = 4;
const GAP = 14;
// What a row gives to its lanes before they close up.
const ALL_LANES = 120;
const LAYER_GAP = 46;

const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);
const clamp = (value, low, high) => Math.max(low, Math.min(high, value));

const isLane = (slot) => Array.isArray(slot);
const edgeId = (source, target) => JSON.stringify([source, target]);

function layOut(layers, edges, measure, room) {
  const mostLanes = Math.max(1, ...layers.map((layer) => layer.filter(isLane).length));
  const laneGap = clamp(ALL_LANES / mostLanes - LANE, 0, GAP);
  // Longer texts get more of a row's width, which evens out the cards' heights.
  const widthOf = (id, layer) => {
    const ids = layer.filter((slot) => !isLane(slot));
    const need = (each) => measure(each, NARROWEST).lines.length ** 2;
    const lanesWidth = (layer.length - ids.length) * (LANE + laneGap);
    const spare = room + GAP - lanesWidth - ids.length * (NARROWEST + GAP);
    return clamp(NARROWEST + (spare * need(id)) / (sum(ids.map(need)) || 1), NARROWEST, WIDEST);
  };
  const rows = layers.map((layer) =>
    layer.map((slot) => {
      const size = isLane(slot)
        ? { edge: edgeId(...slot), width: LANE, height: LANE }
        : measure(slot, widthOf(slot, layer));
      return { ...size, gap: isLane(slot) ? laneGap : GAP, x: 0, y: 0, before: [], after: [] };
    }),
  );
  const cards = new Map(
    rows.flatMap((row) => row.filter((slot) => slot.node).map((card) => [card.node.id, card])),
  );
  const lanes = rows.flat().filter((slot) => slot.edge);
  let front = 0;
  for (const row of rows) {
    // Cards of one depth leave the space between two layers free for edges.
    const depth = Math.max(...row.map((slot) => slot.height));
    for (const slot of row) Object.assign(slot, { height: depth, y: front + depth / 2 });
    front += depth + LAYER_GAP;
  }
  for (const { source, target } of edges.filter((edge) => edge.source !== edge.target)) {
    const chain = [
      cards.get(source),
      cards.get(target),
      ...lanes.filter((lane) => lane.edge === edgeId(source, target)),
    ];
    chain.sort((one, other) => one.y - other.y);
    chain.slice(1).forEach((slot, index) => {
      slot.before.push(chain[index]);
      chain[index].after.push(slot);
    });
  }
  const limit = Math.max(room, ...rows.map((row) => sum(row.map((slot) => slot.width + slot.gap)) - GAP));
  const pull = (row, side) => {
    const towards = (slots) => sum(slots.map((slot) => slot.x)) / slots.length;
    pack(
      row,
      row.map((slot) => towards(slot[side].length ? slot[side] : [slot])),
      limit,
    );
  };
  for (let round = 0; round < 2; round++) {
    for (const row of rows.toReversed()) pull(row, "after");
    for (const row of rows) pull(row, "before");
  }
  return { cards, lanes };
}

// Puts a row's cards in order, apart and within the limit, as near as can be to where they are wanted.
function pack(row, wanted, limit) {
  const groups = [];
  let offset = 0;
  row.forEach((card, index) => {
    const middle = offset + (card.width + card.gap - GAP) / 2;
    offset += card.width + card.gap;
    groups.push({ members: [[card, middle]], shift: wanted[index] - middle });
    while (groups.length > 1 && groups.at(-2).shift > groups.at(-1).shift) {
      const pair = groups.splice(-2);
      const members = pair.flatMap((group) => group.members);
      groups.push({
        members,
        shift: sum(pair.map((group) => group.shift * group.members.length)) / members.length,
      });
    }
  });
  for (const { members, shift } of groups) {
    const start = clamp(shift, -limit / 2, limit / 2 - offset + GAP);
    for (const [card, middle] of members) card.x = start + middle;
  }
}

function extentOf({ cards, lanes }) {
  const all = cards.size ? [...cards.values(), ...lanes] : [{ x: 0, y: 0, width: 0, height: 0 }];
  const reach = (axis, size, sign) =>
    sign * Math.max(...all.map((slot) => sign * slot[axis] + slot[size] / 2));
  const [left, right] = [reach("x", "width", -1), reach("x", "width", 1)];
  const [top, bottom] = [reach("y", "height", -1), reach("y", "height", 1)];
  return { x: (left + right) / 2, y: (top + bottom) / 2, width: right - left, height: bottom - top };
}

// For a card that joins a graph already laid out: a free place in a layer, or in a new one at either
// end, as near as can be to just before `near`.
function freePlace(card, near, arrangement, paths, room) {
  const box = extentOf(arrangement);
  const grown = (other) => ({
    ...other,
    width: other.width + card.width,
    height: other.height + card.height,
  });
  const beyond = (other, sign) => other.y + sign * (grown(other).height / 2 + LAYER_GAP);
  const obstacles = [...arrangement.cards.values()].map(grown);
  const reach = Math.max(0, Math.max(room, box.width) - card.width) / 2;
  let best = { cost: Infinity };
  for (const layer of new Set([beyond(box, 1), beyond(box, -1), ...obstacles.map((other) => other.y)])) {
    for (let offset = -reach; offset <= reach; offset += 4) {
      const spot = { ...card, y: layer, x: box.x + offset };
      // A new layer makes the canvas grow, which shifts the page under the user's hand.
      const growth = covers(box, spot) ? 0 : 400;
      const distance = growth + Math.hypot(spot.x - near.x, 2 * (layer - beyond(near, -1)));
      if (distance >= best.cost || obstacles.some((other) => covers(other, spot, GAP))) continue;
      const cost =
        distance + 500 * paths.filter((points) => points.some((point) => covers(spot, point, 6))).length;
      if (cost < best.cost) best = { x: spot.x, y: spot.y, cost };
    }
  }
  return { x: best.x, y: best.y };
}
