package com.hypixel.hytale.server.core.plugin;

import com.hypixel.hytale.event.EventRegistry;
import com.hypixel.hytale.server.core.command.system.CommandRegistry;
import java.nio.file.Path;

public abstract class PluginBase {
    JavaPluginInit init;

    protected void setup() {}

    protected void start() {}

    protected void shutdown() {}

    public Path getDataDirectory() {
        return init.folder;
    }

    public EventRegistry getEventRegistry() {
        return init.events;
    }

    public CommandRegistry getCommandRegistry() {
        return init.commands;
    }
}
