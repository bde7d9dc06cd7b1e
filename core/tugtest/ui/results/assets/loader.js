globalThis.tugtestPlotly ??= new Promise((loaded, failed) => {
  const script = Object.assign(document.createElement("script"), { src: "FILE", onload: loaded });
  script.onerror = () => failed(new Error("The charts could not be loaded. Reload the page."));
  document.head.append(script);
});
