module.exports = {
  testMatch: ['<rootDir>/{libs,services,sdk,test}/**/*.test.ts', '<rootDir>/examples/**/*.test.js'],
  modulePathIgnorePatterns: ['<rootDir>/dist', '<rootDir>/sdk/dist'],
  moduleNameMapper: {
    '^#sdk$': '<rootDir>/sdk/src/index.ts',
    // They start a thread, which can load only compiled code.
    '^rowcall/(testing|embedded)$': '<rootDir>/dist/services/cli/src/$1.js',
    '^#contracts/(.*)$': '<rootDir>/sdk/src/generated/rowcall/v1/$1.ts',
    '^(\\.{1,2}/.*)\\.js$': '$1',
    '^#health$': '<rootDir>/sdk/src/generated/grpc/health/v1/health.ts',
    '^#(connectors|job|rows|platform)/(.*)$': '<rootDir>/libs/$1/src/$2.ts',
  },
  // These are published only as ES modules, which Jest does not load.
  transformIgnorePatterns: ['/node_modules/(?!hyparquet|hysnappy)'],
  transform: {
    '/node_modules/.*\\.js$': ['@swc/jest', { jsc: { target: 'es2022' } }],
    '\\.ts$': [
      '@swc/jest',
      {
        jsc: {
          target: 'es2022',
          parser: { syntax: 'typescript', decorators: true },
          transform: { legacyDecorator: true, decoratorMetadata: true },
        },
      },
    ],
  },
  testEnvironment: '<rootDir>/test/support/environment.js',
  testSequencer: '<rootDir>/test/support/sequencer.js',
  globalSetup: '<rootDir>/test/support/global-setup.ts',
  globalTeardown: '<rootDir>/test/support/global-teardown.ts',
  // Most tests wait for other processes, so one worker for each core would leave the cores idle.
  maxWorkers: Math.min(require('node:os').availableParallelism() + 1, 6),
  // A worker keeps what each test file has loaded, and slows down as its heap fills.
  workerIdleMemoryLimit: '1GB',
  testTimeout: 120_000,
};
