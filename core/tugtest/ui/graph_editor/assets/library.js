// Loads the vis-network that pyvis ships, once for all editors on the page.
const vis = {};
(function (exports, module, define) {
  /* BUNDLE */
})(vis, {});
globalThis.tugtestVis = vis;
globalThis.dispatchEvent(new Event("tugtest-vis"));

export default function () {}
