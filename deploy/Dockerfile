# From the repository's root: docker build -f deploy/Dockerfile -t telltale .

# The full image has the compiler that SQLite's driver needs where there is no built one for the platform.
FROM node:22-bookworm AS build
WORKDIR /app
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts && npm rebuild better-sqlite3
COPY tsconfig.json config.schema.json ./
COPY scripts scripts
COPY dashboard dashboard
COPY src src
RUN npm run build && npm prune --omit=dev --ignore-scripts

FROM node:22-bookworm-slim
COPY --from=build /app/package.json /app/config.schema.json /app/
COPY --from=build /app/node_modules /app/node_modules
COPY --from=build /app/dist /app/dist
RUN install -d -o node -g node /data
# The SQLite file goes here, and a telltale.yaml that is mounted here is read.
ENV TELLTALE_HOME=/data
WORKDIR /data
VOLUME /data
# The image's "node", by number, so that Kubernetes can tell that it is not root.
USER 1000:1000
# HTTP, and OTLP over gRPC.
EXPOSE 4318 4317
HEALTHCHECK --interval=10s --timeout=8s --start-period=30s \
  CMD ["node", "-e", "fetch('http://127.0.0.1:4318/api/v1/health').then(({ ok }) => process.exit(ok ? 0 : 1))"]
ENTRYPOINT ["node", "/app/dist/telltale.cjs"]
# Off loopback a token is required, so set TELLTALE_ADMIN_TOKEN.
CMD ["serve", "--host", "0.0.0.0"]
