// Sends a file with tus-js-client, printing each offset that the service confirms, and at last the upload's address.
// Arguments: the endpoint, the file, and the bytes in a request.
const { createReadStream, readSync } = require("node:fs");
const { Upload } = require("tus-js-client");

const [endpoint, path, chunkSize] = process.argv.slice(2);
const upload = new Upload(createReadStream(path), {
  endpoint,
  chunkSize: Number(chunkSize),
  metadata: { kind: "cloud", name: "Halle Süd.ply", units: "mm" },
  retryDelays: Array(2000).fill(50),
  onChunkComplete: (_, offset) => {
    console.log(offset);
    readSync(0, Buffer.alloc(1)); // the test says when to go on
  },
  onSuccess: () => console.log(upload.url),
  onError: (error) => {
    throw error;
  },
});
upload.start();
