package com.hypixel.hytale.server.core;

public record Message(String text) {
    public static Message raw(String text) {
        return new Message(text);
    }
}
