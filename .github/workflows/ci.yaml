name: CI

on:
  pull_request:
  push:
    branches: [main]
    tags: ["v*"]

permissions:
  contents: read

jobs:
  checks:
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - uses: actions/setup-node@v5
        with:
          node-version: "20"
      - uses: actions/setup-go@v6
        with:
          go-version-file: clients/go/go.mod
          cache: false
      - uses: mamba-org/setup-micromamba@v2
      - name: Make room for torch
        run: sudo rm -rf /usr/local/lib/android /usr/share/dotnet
      # The image tests need root, and git works only for the checkout's owner.
      - name: Run the checks
        run: |
          sudo apt-get update -qq
          sudo chown -R root: .
          sudo env "PATH=$PATH" .ci/run

  kind:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
          fetch-depth: 0 # The upgrade starts from the last release.
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - uses: mamba-org/setup-micromamba@v2
      - uses: helm/kind-action@v1
        with:
          cluster_name: kind
      - name: Build today's images and the last release's, and load them
        run: |
          make setup
          .venv/bin/python -m tests.cluster.versions >"$RUNNER_TEMP/images"
          while read -r image component source; do
            docker build --file "$source/deploy/docker/Dockerfile" --tag "$image" \
              --build-arg "COMPONENT=$component" "$source"
            kind load docker-image "$image"
          done <"$RUNNER_TEMP/images"
      - name: Run the checks
        run: |
          kind get kubeconfig >"$RUNNER_TEMP/kubeconfig"
          make test-cluster TEST_KUBECONFIG="$RUNNER_TEMP/kubeconfig"

  version:
    if: github.ref_type == 'tag'
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Check that the tag is the version of the program and of the chart
        run: |
          expect() { grep -qxF "$1" "$2" || { echo "$2 lacks the line: $1"; exit 1; }; }
          version=${GITHUB_REF_NAME#v}
          expect "version = \"$version\"" pyproject.toml
          expect "version: $version" deploy/helm/voxroute/Chart.yaml
          expect "appVersion: $version" deploy/helm/voxroute/Chart.yaml

  images:
    needs: [checks, version]
    runs-on: ubuntu-24.04
    permissions:
      contents: read
      packages: write
    strategy:
      fail-fast: false
      matrix:
        image:
          - router
          - chattts
          - chattts-cuda
          - inflect
          - inflect-cuda
          - kokoro
          - kokoro-cuda
          - mms
          - mms-cuda
          - piper
          - pocket
          - pocket-cuda
          - qwen3
          - qwen3-cuda
          - supertonic
          - upstream
    env:
      IMAGE: ${{ matrix.image }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: docker/login-action@v3
        with:
          registry: ghcr.io
          username: ${{ github.actor }}
          password: ${{ github.token }}
      - name: Make room for torch
        run: sudo rm -rf /usr/local/lib/android /usr/share/dotnet
      - name: Build and push
        run: |
          tag=ghcr.io/${GITHUB_REPOSITORY,,}/$IMAGE:${GITHUB_REF_NAME#v}
          if [[ $IMAGE == *-cuda ]]; then variant=cuda; else variant=cpu; fi
          docker build --file deploy/docker/Dockerfile --tag "$tag" \
            --build-arg "COMPONENT=${IMAGE%-cuda}" --build-arg "VARIANT=$variant" \
            --label "org.opencontainers.image.source=$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" \
            --label "org.opencontainers.image.revision=$GITHUB_SHA" .
          docker push "$tag"

  # Last, so that no chart names an image that is missing.
  chart:
    needs: images
    runs-on: ubuntu-24.04
    permissions:
      contents: read
      packages: write
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: azure/setup-helm@v4
      - name: Package and push
        env:
          TOKEN: ${{ github.token }}
        run: |
          helm registry login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<<"$TOKEN"
          helm package deploy/helm/voxroute --destination dist
          helm push dist/voxroute-*.tgz "oci://ghcr.io/${GITHUB_REPOSITORY,,}/charts"
