package com.hypixel.hytale.server.core.command.system;

import standin.BaseCommand;

public abstract class AbstractCommand extends BaseCommand {
    private boolean open;

    protected AbstractCommand(String name, String description) {
        super(name);
    }

    public void requireNoPermission() {
        open = true;
    }

    @Override
    protected boolean needsPermission() {
        return !open;
    }
}
