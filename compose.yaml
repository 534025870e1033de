# Two whole servers on one PostgreSQL. docs/operations.md says how to start them.
services:
  postgres:
    image: postgres:16
    command: postgres -c max_connections=200
    environment:
      POSTGRES_USER: rowcall
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?choose a password}
    volumes: [store:/var/lib/postgresql/data]
    healthcheck:
      test: pg_isready -h 127.0.0.1 -U rowcall
      interval: 2s
    restart: unless-stopped

  rowcall: &server
    build: .
    command: serve
    environment:
      ROWCALL_DATABASE: postgres://rowcall@postgres/rowcall
      PGPASSWORD: ${POSTGRES_PASSWORD}
      ROWCALL_TLS_CERT: /tls/cert.pem
      ROWCALL_TLS_KEY: /tls/key.pem
    volumes: [files:/files, ./tls:/tls:ro]
    ports: ['4386:4386', '4387:4387']
    depends_on:
      postgres: { condition: service_healthy }
    # Longer than a call's timeout, so that a server that is stopped repeats none.
    stop_grace_period: 45s
    restart: unless-stopped

  rowcall-2:
    <<: *server
    ports: ['4388:4386', '4389:4387']

volumes:
  store:
  files:
