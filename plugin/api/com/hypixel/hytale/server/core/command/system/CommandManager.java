package com.hypixel.hytale.server.core.command.system;

import java.util.Map;

public class CommandManager {
    public static native CommandManager get();
    public native Map<String, AbstractCommand> getCommandRegistration();
}
