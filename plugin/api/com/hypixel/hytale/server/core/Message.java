package com.hypixel.hytale.server.core;

public class Message {
    public static native Message raw(String text);
}
