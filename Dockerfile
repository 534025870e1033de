FROM node:24-trixie AS build
WORKDIR /app
COPY . .
RUN npm ci && npm prune --omit=dev --ignore-scripts

FROM node:24-trixie-slim
COPY --from=build /app /app
RUN ln -s /app/services/cli/bin/rowcall.js /usr/local/bin/rowcall \
  && ln -s /app/services/cli/bin/batch-launcher.js /usr/local/bin/BatchLauncher \
  && install -d -o node -g node /data /files
USER node
WORKDIR /files
ENV ROWCALL_HOST=0.0.0.0 ROWCALL_FILES=/files
VOLUME /data
EXPOSE 4386 4387
ENTRYPOINT ["rowcall"]
CMD ["serve", "--data", "/data"]
