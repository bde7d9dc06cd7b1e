// Streamlit calls this again when the theme changes, and the clean-up only at the end.
export default function ({ data: [json], parentElement, setTriggerValue }) {
  const plot = parentElement.querySelector(".tr-plot");
  plot.onMark = (number) => setTriggerValue("mark", number);
  if (json) plot.drawing ??= draw(plot, JSON.parse(json)).catch((error) => (plot.textContent = error.message));
  return () => globalThis.Plotly?.purge(plot);
}

async function draw(plot, { title, figure }) {
  Object.assign(plot, { role: "figure", ariaLabel: title });
  plot.style.height = `${figure.layout.height}px`;
  await globalThis.tugtestPlotly;
  // A task for each chart, so that the first is on screen while the next is drawn.
  await new Promise((resume) => setTimeout(resume));
  if (!plot.isConnected) return;
  await Plotly.newPlot(plot, figure);
  plot.on("plotly_click", ({ points }) => plot.onMark(points[0].customdata));
}
