# The build stage has a C compiler. The final image has only the wheel and its dependencies.
FROM python:3.14 AS build
COPY . /source
RUN pip wheel --no-cache-dir --no-deps --wheel-dir /wheels /source

FROM python:3.14-slim
RUN --mount=type=bind,from=build,source=/wheels,target=/wheels \
    pip install --no-cache-dir --only-binary :all: /wheels/*.whl
USER 65534:65534
ENV PWDIST_HOST=0.0.0.0
EXPOSE 8000
CMD ["pwdist", "serve"]
