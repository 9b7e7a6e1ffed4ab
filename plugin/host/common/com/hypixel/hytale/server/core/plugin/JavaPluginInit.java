package com.hypixel.hytale.server.core.plugin;

import com.hypixel.hytale.event.EventRegistry;
import com.hypixel.hytale.server.core.command.system.CommandRegistry;
import java.nio.file.Path;

/** Also the stand-in's way to a plugin's protected methods. */
public class JavaPluginInit {
    public final EventRegistry events = new EventRegistry();
    public final CommandRegistry commands = new CommandRegistry();
    public Path folder;

    public static void start(PluginBase plugin) {
        plugin.setup();
        plugin.start();
    }

    public static void stop(PluginBase plugin) {
        plugin.shutdown();
        plugin.init.commands.unregisterAll();
    }
}
