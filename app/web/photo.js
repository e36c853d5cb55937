// A photo with its box, and the answer beside it.
const $ = (id) => document.getElementById(id);
const photo = $("photo");

const MEANINGS = {
  confident: "",
  uncertain: "A close call.",
  unknown: "Nothing like what this model knows.",
};
const ACTIONS = {
  none: "Waiter: nothing to do.",
  ask: "Waiter: ask whether the guest has finished.",
  clear: "Waiter: clear the plate.",
};

let shown = Promise.resolve();

export function showPhoto(file) {
  URL.revokeObjectURL(photo.src);
  photo.src = URL.createObjectURL(file);
  $("box").hidden = true;
  shown = photo.decode().then(() => true, () => false).then((visible) => {
    $("frame").hidden = !visible;
    $("caption").textContent = visible
      ? "Drag a box to classify another part. Click to undo it."
      : "This browser cannot show the file.";
  });
}

export async function showClassification({ verdict, action, predictions, box }) {
  $("verdict").textContent = $("verdict").className = verdict;
  $("meaning").textContent = MEANINGS[verdict];
  $("action").textContent = ACTIONS[action] ?? "";
  $("action").hidden = !action;
  $("bars").replaceChildren(...predictions.map(bar));
  $("answer").hidden = false;
  await shown;
  drawBox(box);
}

function bar({ label, probability }) {
  const [item, name, share, fill] = ["li", "span", "span", "div"].map((tag) => document.createElement(tag));
  name.textContent = label;
  share.textContent = `${(100 * probability).toFixed(1)}%`;
  fill.className = "bar";
  fill.style.setProperty("--share", share.textContent);
  item.append(name, share, fill);
  return item;
}

function drawBox([left, top, right, bottom]) {
  const across = (pixels) => `${(100 * pixels) / photo.naturalWidth}%`;
  const down = (pixels) => `${(100 * pixels) / photo.naturalHeight}%`;
  Object.assign($("box").style, {
    left: across(left),
    top: down(top),
    width: across(right - left),
    height: down(bottom - top),
  });
  $("box").hidden = false;
}

// Calls back with the box in the photo's pixels, or with null after a plain click.
export function onBoxDragged(callback) {
  const frame = $("frame");
  let start = null;
  const point = (event) => {
    const { left, top, width, height } = photo.getBoundingClientRect();
    const within = (share) => Math.min(Math.max(share, 0), 1);
    return [
      Math.round(within((event.clientX - left) / width) * photo.naturalWidth),
      Math.round(within((event.clientY - top) / height) * photo.naturalHeight),
    ];
  };
  const boxTo = (event) => {
    const [[x1, y1], [x2, y2]] = [start, point(event)];
    return [Math.min(x1, x2), Math.min(y1, y2), Math.max(x1, x2), Math.max(y1, y2)];
  };
  frame.onpointerdown = (event) => {
    start = point(event);
    frame.setPointerCapture(event.pointerId);
  };
  frame.onpointermove = (event) => start && drawBox(boxTo(event));
  frame.onpointercancel = () => (start = null);
  frame.onpointerup = (event) => {
    if (!start) return;
    const box = boxTo(event);
    start = null;
    callback(Math.min(box[2] - box[0], box[3] - box[1]) > photo.naturalWidth / 100 ? box : null);
  };
}
