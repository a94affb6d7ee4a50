// Uses the page as a reader would, and leaves what it saw in an element "seen".
{
  const seen = {};
  const text = (id) => document.getElementById(id).textContent;
  const at = (id, across, down) => {
    const box = document.getElementById(id).getBoundingClientRect();
    return { clientX: box.left + across * box.width, clientY: box.top + down * box.height, bubbles: true, cancelable: true };
  };
  const fire = (id, event) => document.getElementById(id).dispatchEvent(event);
  const hover = (id, across, down) => (fire(id, new PointerEvent("pointermove", at(id, across, down))), text("tip"));
  const drag = (id, from, to) => {
    fire(id, new PointerEvent("pointerdown", at(id, ...from)));
    fire(id, new PointerEvent("pointerup", at(id, ...to)));
  };
  const pixel = (id, across, down) => {
    const canvas = document.getElementById(id);
    const [red, , blue] = canvas.getContext("2d").getImageData(across * canvas.width, down * canvas.height, 1, 1).data;
    return red > blue + 100 ? "red" : "not red";
  };
  const steps = {
    program: () => text("program"),
    region: () => text("regions"),
    images: () => String(document.images.length),
    badge: () => document.getElementById("modelled").checkVisibility() && text("modelled"),
    finding: () => document.querySelector("#findings li").textContent,
    cause: () => text("causes"),
    path: () => text("critical-path"),
    comparison: () => text("comparison-panel"),
    replays: () => document.getElementById("replay-panel").checkVisibility() && text("replay-panel"),
    ranks: () => text("ranks"),
    sizes: () => text("sizes"),
    whole: () => text("window"),
    computing: () => pixel("timeline", 0.08, 0.5),
    waiting: () => pixel("timeline", 0.24, 0.5),
    queue: () => hover("queues", 0.24, 0.5),
    "zoomed in": () => (document.getElementById("zoom-in").click(), text("window")),
    wheeled: () => (fire("timeline", new WheelEvent("wheel", { ...at("timeline", 0.5, 0.5), deltaY: -100, ctrlKey: true })), text("window")),
    boxed: () => (drag("timeline", [0.3, 0.7], [0.5, 0.8]), text("window")),
    marked: () => (document.querySelectorAll("#findings button")[1].click(), text("window")),
    tip: () => hover("timeline", 0.5, 0.56),
    matrix: () => text("matrix-note"),
    "matrix zoomed": () => (drag("matrix", [0.5, 0.54], [0.53, 0.58]), text("matrix-note")),
  };
  for (const [name, step] of Object.entries(steps)) {
    try {
      seen[name] = String(step());
    } catch (error) {
      seen[name] = String(error);
    }
  }
  document.body.replaceChildren(Object.assign(document.createElement("pre"), { id: "seen", textContent: JSON.stringify(seen) }));
}
