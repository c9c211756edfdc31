FROM rust:1.95-bookworm AS build
WORKDIR /src
COPY . .
RUN cargo build --locked --release

FROM debian:bookworm-slim
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /src/target/release/gsp /bin/gsp
USER 65532:65532
ENTRYPOINT ["/bin/gsp"]
CMD ["operator"]
