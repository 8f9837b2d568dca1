// guard.py in JavaScript. Run `npm install zeromq@6` in this folder first. Not safety-rated.
// Usage: node guard.mjs tcp://127.0.0.1:5555
import { Reply } from "zeromq";

const STOP_DISTANCE = 0.9; // m
const dot = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];

function pointAt({ width, matrix: k, rotation, position }, pixel, depth) {
  const column = pixel % width, row = Math.floor(pixel / width);
  const ray = [(column - k[0][2]) / k[0][0], (row - k[1][2]) / k[1][1], 1];
  return position.map((eye, i) => eye + depth * dot(rotation[i], ray));
}

function distance(point, capsule) {
  const axis = point.map((_, i) => capsule[i + 3] - capsule[i]);
  const offset = point.map((p, i) => p - capsule[i]);
  const along = Math.min(Math.max(dot(offset, axis) / (dot(axis, axis) || 1), 0), 1);
  return Math.hypot(...offset.map((o, i) => o - along * axis[i])) - capsule[6];
}

const socket = new Reply();
await socket.bind(process.argv[2]);
let episode, camera, background;
for await (const [header, ...images] of socket) {
  const request = JSON.parse(header);
  const floats = (frame) => new Float32Array(Uint8Array.from(images[frame - 1]).buffer);
  if (request.type === "reset") {
    ({ episode, camera } = request);
    background = floats(request.empty.camera.depth);
    await socket.send(JSON.stringify({ episode, version: "1" }));
    continue;
  }
  const near = floats(2).some((depth, pixel) => {
    if (!(depth < background[pixel] - 0.15)) return false;
    const point = pointAt(camera, pixel, depth);
    const gap = Math.min(...request.arm.map((capsule) => distance(point, capsule)));
    return gap > 0.05 && gap < STOP_DISTANCE; // what lies on the arm is the arm
  });
  await socket.send(JSON.stringify({ episode, scale: near ? 0 : 1 }));
}
