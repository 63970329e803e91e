// node run_graph_model.js FOLDER: runs a converted model on each input of a JSON list on stdin.
const fs = require("fs");
const tf = require("@tensorflow/tfjs");

async function main(folder) {
  tf.enableProdMode();
  const description = JSON.parse(fs.readFileSync(`${folder}/model.json`));
  const readWeights = async (groups) => {
    const shards = groups.flatMap((group) => group.paths);
    const bytes = Buffer.concat(shards.map((name) => fs.readFileSync(`${folder}/${name}`)));
    return [groups.flatMap((group) => group.weights), new Uint8Array(bytes).buffer];
  };
  const load = () => tf.io.getModelArtifactsForJSON(description, readWeights);
  const model = await tf.loadGraphModel({ load });

  // The converter drops most outputs' names, and numbers them in alphabetical order.
  const names = model.outputs.map((_, number) => (number ? `Identity_${number}` : "Identity"));
  const answers = [];
  for (const { values, dtype } of JSON.parse(fs.readFileSync(0))) {
    const outputs = await model.executeAsync(tf.tensor(values, undefined, dtype), names);
    answers.push(outputs.map((output) => output.arraySync()));
  }
  console.log(JSON.stringify(answers));
}

main(process.argv[2]);
