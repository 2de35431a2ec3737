# docker compose -f docker/compose.yaml -f docker/compose.learning.yaml up --build
services:
  latticemt:
    environment:
      LATTICEMT_DOMAIN: main=/domains/main
      LATTICEMT_LEARN: main
      LATTICEMT_LEARN_KEY: ${LATTICEMT_LEARN_KEY:?set it to the key with which clients may teach}
    volumes: ["domains:/domains"]
    depends_on:
      domain: {condition: service_completed_successfully}

  # Makes an empty domain, unless the volume has one.
  domain:
    build: {context: .., target: cpu}
    entrypoint: [sh, -c]
    command:
      - >-
        test -e /domains/main/domain.json || latticemt train --out /domains/main
        --source-lang ${LATTICEMT_SOURCE_LANG:-en} --target-lang ${LATTICEMT_TARGET_LANG:-de}
    volumes: ["models:/models", "domains:/domains"]
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]

volumes:
  domains:
