package com.hypixel.hytale.server.core;

import standin.Server;

public class HytaleServer {
    private static final HytaleServer INSTANCE = new HytaleServer();

    /** Stands for the server's settings, and for the provider of player storage in them, which is the default. */
    public static final class Config {
        public Object getPlayerStorageProvider() {
            return this;
        }
    }

    public static HytaleServer get() {
        return INSTANCE;
    }

    public Config getConfig() {
        return new Config();
    }

    public boolean isShuttingDown() {
        return Server.isStopping();
    }

    public void shutdownServer() {
        shutdownServer(ShutdownReason.SHUTDOWN);
    }

    public void shutdownServer(ShutdownReason reason) {
        Server.stopAndExit(reason.exitCode);
    }
}
