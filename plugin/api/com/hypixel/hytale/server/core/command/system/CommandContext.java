package com.hypixel.hytale.server.core.command.system;

public final class CommandContext {
    public native CommandSender sender();
    public native String getInputString();
}
