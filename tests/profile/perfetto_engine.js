// Runs Perfetto's trace processor, which is built as a web worker, on the RPC stream in stdin, and
// writes its replies to stdout.
//
// usage: node perfetto_engine.js FOLDER    the folder of engine_bundle.js
const fs = require("node:fs");
const path = require("node:path");
const vm = require("node:vm");

const read = (name) => fs.readFileSync(path.join(process.argv[2], path.basename(name)));

class LocalRequest {
  open(method, name) {
    this.response = read(name);
  }
  send() {}
}

const worker = vm.createContext({
  WorkerGlobalScope: class {},
  XMLHttpRequest: LocalRequest,
  location: { href: "file:///engine_bundle.js" },
  console: { log() {}, warn() {}, error: console.error },
  ...{ URL, TextDecoder, Uint8Array, crypto, performance, setTimeout },
});
vm.runInContext(`var self = this; ${read("engine_bundle.js")}`, worker);

const port = { postMessage: (bytes) => process.stdout.write(bytes) };
worker.onmessage({ data: port });
// The engine finishes starting in a promise's callback.
setTimeout(() => port.onmessage({ data: new Uint8Array(fs.readFileSync(0)) }));
