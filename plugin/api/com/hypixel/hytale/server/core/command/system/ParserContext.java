package com.hypixel.hytale.server.core.command.system;

public class ParserContext {
    public native String getInputString();
}
