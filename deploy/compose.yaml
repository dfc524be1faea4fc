# One server on SQLite, reachable from this machine only. Settings go in .env; see env.example.
name: yourcall

services:
  yourcall:
    build:
      context: ..
      dockerfile: deploy/Dockerfile
    env_file:
      - path: .env
        required: false
    ports:
      - 127.0.0.1:8765:8765
    volumes:
      - data:/data
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    stop_grace_period: 20s
    restart: unless-stopped

volumes:
  data:
