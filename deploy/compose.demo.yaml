# On top of compose.yaml: the fixture incident, in place of an archive.
# A project of its own keeps the made-up accounts out of a real Loki.
name: quotalog-demo

services:
  demo:
    build:
      context: ..
      dockerfile: deploy/Dockerfile
      target: demo
    volumes:
      - archive:/archive

  quotalog:
    volumes:
      - archive:/archive:ro
    depends_on:
      demo:
        condition: service_completed_successfully

volumes:
  archive:
