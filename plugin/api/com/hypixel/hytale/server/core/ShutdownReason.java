package com.hypixel.hytale.server.core;

public class ShutdownReason {
    public static final ShutdownReason CRASH = new ShutdownReason();
}
