package com.hypixel.hytale.server.core;

public class HytaleServer {
    public static native HytaleServer get();
    public native boolean isShuttingDown();
    public native void shutdownServer();
    public native void shutdownServer(ShutdownReason reason);
}
