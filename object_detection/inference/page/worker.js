// Runs the ONNX file. The first message names it, and each later one is a picture.
"use strict";

const OUTPUTS = ["detection_boxes", "detection_scores", "detection_classes", "num_detections"];
let session;

async function load({ model, folder }) {
  importScripts(`${folder}ort.wasm.min.js`);
  ort.env.wasm.wasmPaths = {
    mjs: `${folder}ort-wasm-simd-threaded.js`,
    wasm: `${folder}ort-wasm-simd-threaded.wasm`,
  };
  const response = await fetch(model, { cache: "no-cache" }); // A new export has the same name.
  if (!response.ok) throw new Error(`The server answers ${response.status} for ${model}.`);
  const options = { executionProviders: ["wasm"], logSeverityLevel: 3 };
  session = await ort.InferenceSession.create(await response.arrayBuffer(), options);
}

// Boxes are ymin, xmin, ymax, xmax, from 0 to 1.
async function detect({ rgba, width, height }) {
  const rgb = new Uint8Array(3 * width * height);
  for (let from = 0, to = 0; to < rgb.length; from += 4, to += 3) {
    rgb[to] = rgba[from];
    rgb[to + 1] = rgba[from + 1];
    rgb[to + 2] = rgba[from + 2];
  }
  const feeds = { [session.inputNames[0]]: new ort.Tensor("uint8", rgb, [1, height, width, 3]) };
  const outputs = await session.run(feeds, OUTPUTS);
  const [boxes, scores, classes, count] = OUTPUTS.map((name) => outputs[name].data);
  return Array.from({ length: Number(count[0]) }, (_, row) => ({
    id: Number(classes[row]),
    score: scores[row],
    box: [...boxes.subarray(4 * row, 4 * row + 4)],
  }));
}

let done = Promise.resolve();
onmessage = ({ data }) => {
  done = done
    .then(() => (data.model ? load(data) : detect(data)))
    .then((answer) => postMessage({ answer }), (error) => postMessage({ error: `${error.message ?? error}` }));
};
