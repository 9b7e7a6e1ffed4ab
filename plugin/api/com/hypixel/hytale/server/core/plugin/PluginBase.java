package com.hypixel.hytale.server.core.plugin;

import com.hypixel.hytale.event.EventRegistry;
import com.hypixel.hytale.server.core.command.system.CommandRegistry;
import java.nio.file.Path;

public abstract class PluginBase {
    protected native void start();
    protected native void shutdown();
    public native Path getDataDirectory();
    public native EventRegistry getEventRegistry();
    public native CommandRegistry getCommandRegistry();
}
