// Nodes, drawn as cards on the canvas. Text is only ever painted, so it can't become markup.
const PAD = 9;
const LINE = 16;
const CAPTION = 15;
const LONGEST_WORD = 200;
const SIGNS = { neutral: "", good: "✓ ", warning: "? ", bad: "✕ " };

function readTheme(element) {
  const style = getComputedStyle(element);
  const read = (name) => style.getPropertyValue(`--st-${name}`).trim();
  const text = read("text-color");
  return {
    text,
    font: read("font"),
    page: read("background-color"),
    tint: read("secondary-background-color"),
    accent: read("blue-text-color"),
    neutral: text,
    good: read("blue-text-color"),
    warning: read("orange-text-color"),
    bad: read("red-text-color"),
  };
}

const labelFont = (node, theme) => `${node.kind === "goal" ? 600 : 400} 13px ${theme.font}`;
const smallFont = (theme) => `600 11px ${theme.font}`;
const ruler = document.createElement("canvas").getContext("2d");

function textWidth(text, font) {
  ruler.font = font;
  return ruler.measureText(text).width;
}

// Breaks at spaces, and inside a word only if that alone is too long.
function wrap(text, font, width) {
  const lines = [];
  for (const word of text.split(/\s+/).filter(Boolean)) {
    if (lines.length && textWidth(`${lines.at(-1)} ${word}`, font) <= width) {
      lines[lines.length - 1] += ` ${word}`;
      continue;
    }
    lines.push("");
    for (const letter of word) {
      if (textWidth(lines.at(-1) + letter, font) > width) lines.push("");
      lines[lines.length - 1] += letter;
    }
  }
  return lines;
}

// The badge straddles the lower border, so that it neither resizes its card nor hides an arrowhead.
function measureCard(node, theme, widest) {
  const font = labelFont(node, theme);
  const longestWord = Math.max(...node.label.split(/\s+/).map((word) => textWidth(word, font)));
  const room = Math.max(widest - 2 * PAD, Math.min(longestWord, LONGEST_WORD));
  const lines = wrap(node.label, font, room);
  const widths = [textWidth(node.caption, smallFont(theme)), ...lines.map((line) => textWidth(line, font))];
  return {
    lines,
    width: Math.ceil(Math.max(84, ...widths)) + 2 * PAD,
    height: lines.length * LINE + (node.caption ? CAPTION : 0) + 2 * PAD,
  };
}

function paintCard(pen, { node, lines, width, height, x, y }, theme, targeted) {
  const left = x - width / 2;
  const top = y - height / 2;
  const strength = node.state === "muted" ? 0.55 : 1;
  pen.save();
  pen.beginPath();
  pen.roundRect(left, top, width, height, 9);
  if (targeted || node.state === "highlighted") {
    stroke(pen, targeted ? theme.accent : theme.warning, 10, 0.35);
  }
  fill(pen, theme.page, 1);
  if (node.kind === "source") fill(pen, theme.tint, strength);
  if (node.state === "broken") {
    fill(pen, theme.bad, 0.07);
    pen.setLineDash([5, 4]);
    stroke(pen, theme.bad, node.kind === "goal" ? 2.4 : 1.6, 1);
    pen.setLineDash([]);
  } else if (node.kind === "goal") {
    fill(pen, theme.accent, 0.07);
    stroke(pen, theme.accent, 2.4, strength);
  } else {
    stroke(pen, theme.text, 1, (node.kind === "source" ? 0.16 : 0.5) * strength);
  }

  pen.textAlign = "left";
  pen.textBaseline = "middle";
  pen.fillStyle = theme.text;
  pen.font = smallFont(theme);
  pen.globalAlpha = 0.68 * strength;
  pen.fillText(node.caption, left + PAD, top + PAD + CAPTION / 2 - 1);
  pen.font = labelFont(node, theme);
  pen.globalAlpha = strength;
  const first = top + PAD + (node.caption ? CAPTION : 0) + LINE / 2;
  lines.forEach((line, index) => pen.fillText(line, left + PAD, first + index * LINE));
  pen.restore();
}

function paintBadge(pen, { node, width, height, x, y }, theme) {
  const text = SIGNS[node.tone] + node.badge;
  const size = textWidth(text, smallFont(theme)) + 12;
  const left = x - width / 2 - 3;
  const middle = y + height / 2 + 2;
  pen.save();
  pen.beginPath();
  pen.roundRect(left, middle - 8, size, 16, 8);
  fill(pen, theme.page, 1);
  stroke(pen, theme[node.tone], 1, node.tone === "neutral" ? 0.4 : 1);
  pen.globalAlpha = 1;
  pen.fillStyle = theme[node.tone];
  pen.font = smallFont(theme);
  pen.textAlign = "left";
  pen.textBaseline = "middle";
  pen.fillText(text, left + 6, middle + 0.5);
  pen.restore();
}

function fill(pen, colour, alpha) {
  Object.assign(pen, { fillStyle: colour, globalAlpha: alpha }).fill();
}

function stroke(pen, colour, width, alpha) {
  Object.assign(pen, { strokeStyle: colour, lineWidth: width, globalAlpha: alpha }).stroke();
}

function covers(card, { x, y }, margin = 0) {
  return Math.abs(x - card.x) <= card.width / 2 + margin && Math.abs(y - card.y) <= card.height / 2 + margin;
}
