import { Injectable } from '@nestjs/common';
import { Handlers } from './handler/handlers';
import { Compiler } from './script/compiling/compiler';

/** What processors keep on the main thread for as long as the service runs. */
@Injectable()
export class Tools {
  constructor(
    readonly compiler: Compiler,
    readonly handlers: Handlers,
  ) {}
}

export const TOOL_PROVIDERS = [Tools, Compiler, Handlers];
