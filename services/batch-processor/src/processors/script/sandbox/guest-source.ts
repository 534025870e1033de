import type { ScriptModule } from '#contracts/batch_processor';
import { guest } from './guest/guest';
import type { GuestSettings } from './guest/guest-api';
import { hostHelpers } from './guest/host-helpers';
import { moduleLoader } from './guest/module-loader';
import { rowJson } from './guest/row-json';
import { stateCodec } from './guest/state-codec';
import { modelJson, show } from './guest/texts';

/** The source of a function that takes the host's two callbacks and returns the `Guest`. */
export function guestSource(settings: GuestSettings): string {
  return `(askHost, handOver) => {
    const settings = JSON.parse(${JSON.stringify(JSON.stringify(settings))});
    const modules = (${String(moduleLoader)})(settings.stateless);
    return (${String(guest)})(settings, {
      modules,
      codec: (${String(stateCodec)})(modules.constants),
      jsonOf: (${String(rowJson)})(),
      helpers: (${String(hostHelpers)})(askHost),
      show: ${String(show)},
      modelJson: ${String(modelJson)},
      handOver,
    });
  }`;
}

/** The source of a `ModuleBody`. The module's code starts on the first line, so that its source map still fits. */
export function moduleSource({ code, variables, definitions }: ScriptModule): string {
  // An exported variable lives on `exports` and has no name of its own.
  const valuesOf = (names: string[]) =>
    names.map((it) => `typeof ${it} === 'undefined' ? exports.${it} : ${it}`).join();
  return `(function (exports, require) { ${code}\nreturn [[${valuesOf(variables)}], [${valuesOf(definitions)}]]; })`;
}
