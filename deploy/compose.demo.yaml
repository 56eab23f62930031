# On top of compose.yaml: the fixture incident, in place of codex-lb's data.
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
    environment:
      CODEX_LB_DATABASE_URL: ""
      CODEX_LB_CONVERSATION_ARCHIVE_DIR: /archive
    volumes:
      - archive:/var/lib/codex-lb:ro
      - archive:/archive:ro
    depends_on:
      demo:
        condition: service_completed_successfully

volumes:
  archive:
