package com.hypixel.hytale.server.core.command.system;

public class CommandRegistry {
    public native CommandRegistration registerCommand(AbstractCommand command);
}
