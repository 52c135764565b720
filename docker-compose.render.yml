# Workers with a browser:  docker compose -f docker-compose.yml -f docker-compose.render.yml up --build
x-browser: &browser
  build:
    context: .
    target: render
    args:
      EXTRAS: ${EXTRAS:-[render]}
  # Chromium's sandbox needs user namespaces, which Docker's default system call filter refuses.
  security_opt:
    - seccomp=unconfined
    - no-new-privileges:true
  cap_drop: [ALL]

services:
  worker: *browser
  nightly: *browser
