package com.hypixel.hytale.server.core;

public class ShutdownReason {
    public static final ShutdownReason SHUTDOWN = new ShutdownReason(0);
    public static final ShutdownReason CRASH = new ShutdownReason(1);

    public final int exitCode;

    private ShutdownReason(int exitCode) {
        this.exitCode = exitCode;
    }
}
