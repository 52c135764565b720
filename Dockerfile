FROM python:3.11-slim AS build
RUN python -m venv /opt/scenthound
COPY requirements.txt /source/
RUN /opt/scenthound/bin/pip install --no-cache-dir -r /source/requirements.txt
COPY . /source
# --build-arg EXTRAS=[semantic,s3] adds what --semantic and s3:// need. The target `render` needs EXTRAS=[render].
ARG EXTRAS=
RUN /opt/scenthound/bin/pip install --no-cache-dir -c /source/requirements-dev.txt "/source${EXTRAS}"

FROM python:3.11-slim AS plain
RUN useradd --uid 10001 --create-home scenthound && install -d -o scenthound /data
COPY --from=build /opt/scenthound /opt/scenthound
ENV PATH=/opt/scenthound/bin:$PATH PYTHONUNBUFFERED=1
USER 10001
WORKDIR /data
ENTRYPOINT ["scenthound"]
CMD ["--help"]

FROM plain AS render
USER root
RUN apt-get update && apt-get install -y --no-install-recommends chromium && rm -rf /var/lib/apt/lists/*
USER 10001

# The last stage is the default.
FROM plain
