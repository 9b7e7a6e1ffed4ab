package com.hypixel.hytale.server.core.command.system;

import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;

/** One plugin's commands. A name replaces its earlier command without a word, and an unload does not bring it back. */
public class CommandRegistry {
    private final List<String> names = new CopyOnWriteArrayList<>();

    public CommandRegistration registerCommand(AbstractCommand command) {
        names.add(command.getName());
        CommandManager.get().getCommandRegistration().put(command.getName(), command);
        return new CommandRegistration();
    }

    public void unregisterAll() {
        names.forEach(CommandManager.get().getCommandRegistration()::remove);
    }
}
