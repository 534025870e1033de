export default function tearDown() {
  globalThis.postgres?.remove();
}
