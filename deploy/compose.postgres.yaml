# Two replicas on PostgreSQL, behind nginx. It needs .env (see env.example), tls/cert.pem and tls/key.pem.
name: yourcall-postgres

services:
  yourcall:
    build:
      context: ..
      dockerfile: deploy/Dockerfile
    env_file: .env
    environment:
      YOURCALL_DATABASE: postgresql://yourcall@postgres/yourcall
      PGPASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
      # Each replica would otherwise make a token of its own.
      YOURCALL_API_TOKEN: ${YOURCALL_API_TOKEN:?set it in .env}
      YOURCALL_PUBLIC_URL: ${YOURCALL_PUBLIC_URL:?set it in .env}
    deploy:
      replicas: 2
    depends_on:
      postgres:
        condition: service_healthy
    networks: [default, database]
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    stop_grace_period: 20s
    restart: unless-stopped

  postgres:
    image: postgres:17
    environment:
      POSTGRES_USER: yourcall
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    healthcheck:
      # Over TCP: while it is being set up, the image's server listens only on its socket.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, yourcall]
      interval: 3s
      retries: 20
    networks: [database]
    volumes:
      - postgres:/var/lib/postgresql/data
    restart: unless-stopped

  proxy:
    image: nginx:stable
    depends_on: [yourcall]
    ports:
      - "443:443"
    volumes:
      - ./nginx.conf:/etc/nginx/nginx.conf:ro
      - ./tls:/etc/nginx/tls:ro
    restart: unless-stopped

networks:
  database:
    internal: true

volumes:
  postgres:
