apiVersion: v2
name: voxroute
description: Streaming text-to-speech for voice agents, routed by latency budget
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.30.0-0" # For the preStop hook's `sleep`.
keywords: [text-to-speech, grpc]
