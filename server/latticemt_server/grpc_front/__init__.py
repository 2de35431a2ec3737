"""The gRPC front of the service, and the only part of the server that imports gRPC or protobuf."""
