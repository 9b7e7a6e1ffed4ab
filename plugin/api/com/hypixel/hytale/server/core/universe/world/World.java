package com.hypixel.hytale.server.core.universe.world;

import java.util.concurrent.Executor;

public abstract class World implements Executor {}
