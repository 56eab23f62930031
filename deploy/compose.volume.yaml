# On top of compose.yaml: codex-lb runs in Docker, and keeps its data on a volume.
services:
  quotalog:
    volumes:
      - codex-lb:/var/lib/codex-lb:ro

volumes:
  codex-lb:
    name: ${CODEX_LB_VOLUME:-codex-lb-data}
    # The volume is codex-lb's: `down -v` must leave it.
    external: true
